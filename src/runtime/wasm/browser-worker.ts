import { requestHandler } from "./worker.ts";

self.onmessage = ({ data: setup }) => {
  const handle = requestHandler(setup, (outcome) => self.postMessage(outcome));
  self.onmessage = ({ data: request }) => handle(request);
};
