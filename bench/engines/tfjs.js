// TensorFlow.js on its WebAssembly back end (XNNPACK), with SIMD. It has no threads in Node.
import { need } from "./toolbox.js";

const tf = need("@tensorflow/tfjs-core");
need("@tensorflow/tfjs-backend-wasm");
tf.enableProdMode();
if (!(await tf.setBackend("wasm")) || !tf.env().get("WASM_HAS_SIMD_SUPPORT"))
  throw new Error("no WebAssembly back end with SIMD");

const tensor = ({ data, shape }) => tf.tensor(data, shape);

const STEPS = {
  conv_layer({ src, filter, bias }) {
    // As in a model, the weights are loaded once, and XNNPACK keeps them packed.
    const layer = { filter: tensor(filter), bias: tensor(bias), strides: 1, pad: "valid", activation: "relu" };
    return () => tf.fused.conv2d({ ...layer, x: tensor(src) });
  },
  matmul:
    ({ a, b }) =>
    () =>
      tf.matMul(tensor(a), tensor(b)),
};

export function prepare({ name, args }) {
  const step = STEPS[name]?.(args);
  if (!step) return undefined;
  let result;
  const read = () => {
    result = step().dataSync(); // not returned, since tidy would search every element for tensors
  };
  return { run: () => tf.tidy(read), data: () => result };
}
