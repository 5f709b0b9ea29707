/** Opens the GPU targets that this machine has. Any message from Vulkan's validation layer then fails a test. */
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect } from "vitest";
import * as vulkan from "../../src/api/vulkan-backend.ts";
import * as webgpu from "../../src/api/webgpu-backend.ts";
import { whyNoDevice } from "./gpu-drivers.ts";
import { testTools } from "./native.ts";

export const GPU_BACKENDS = { vulkan, webgpu };

const folder = mkdtempSync(join(tmpdir(), "calotype-validation-"));
const log = join(folder, "log");
const SETTINGS = {
  debug_action: "VK_DBG_LAYER_ACTION_LOG_MSG",
  log_filename: log,
  report_flags: "error,warn",
  enables: "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
};
const lines = Object.entries(SETTINGS).map(([name, value]) => `khronos_validation.${name} = ${value}\n`);
writeFileSync(join(folder, "vk_layer_settings.txt"), lines.join(""));

const whyNot = (backend) => whyNoDevice(async () => (await backend.currentGpu()).facts);

// Dawn's own Vulkan goes without the layer, since it uses extensions that are newer than Debian's.
Object.assign(process.env, { VK_INSTANCE_LAYERS: "VK_LAYER_KHRONOS_validation", VK_LAYER_SETTINGS_PATH: folder });
export const noVulkan = await whyNot(vulkan);
delete process.env.VK_INSTANCE_LAYERS;
export const noWebGpu = await whyNot(webgpu);

export const GPU_TARGETS = [...(noVulkan ? [] : ["vulkan"]), ...(noWebGpu ? [] : ["webgpu"])];

/** The layer makes its log as it starts. */
export const isValidating = existsSync(log);
if (testTools && !isValidating) throw new Error("Vulkan's validation layer did not start.");

let seen = 0;

/** What the layer has said since this was last called. */
export function validationMessages() {
  const text = isValidating ? readFileSync(log, "utf8").slice(seen) : "";
  seen += text.length;
  return text;
}

afterEach(() => expect(validationMessages()).toBe(""));
afterAll(() => rmSync(folder, { recursive: true }));

export const capabilitiesOf = async (target) => (await GPU_BACKENDS[target].currentGpu()).facts.capabilities;
