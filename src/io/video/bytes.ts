import { open } from "node:fs/promises";
import type { Readable, Writable } from "node:stream";
import { PIPE, refuseAccess } from "./video.ts";

const NEWLINE = 10;

/** Reads a stream in pieces of the caller's choosing, and holds one chunk at a time. */
export class ByteReader {
  /** What errors call it. */
  readonly name: string;
  /** Known for a regular file. */
  readonly length: number | undefined;
  readonly #stream: Readable;
  readonly #chunks: AsyncIterator<Buffer>;
  #rest: Buffer = Buffer.alloc(0);

  constructor(stream: Readable, name: string, length?: number) {
    this.name = name;
    this.length = length;
    this.#stream = stream;
    this.#chunks = stream[Symbol.asyncIterator]();
  }

  static async open(path: string): Promise<ByteReader> {
    if (path === PIPE) return new ByteReader(process.stdin, "standard input");
    const file = await open(path).catch((cause) => refuseAccess("read", path, cause));
    const status = await file.stat();
    return new ByteReader(
      file.createReadStream({ highWaterMark: 2 ** 20 }),
      path,
      status.isFile() ? status.size : undefined,
    );
  }

  /** Whether there was more to append. */
  async #extend(): Promise<boolean> {
    const { done, value } = await this.#chunks.next().catch((cause) => refuseAccess("read", this.name, cause));
    if (!done) this.#rest = this.#rest.length > 0 ? Buffer.concat([this.#rest, value]) : value;
    return !done;
  }

  /** The next `count` bytes as text, or all that are left, without taking them. */
  async peek(count: number): Promise<string> {
    while (this.#rest.length < count && (await this.#extend()));
    return this.#rest.toString("latin1", 0, count);
  }

  /** Takes a line, unless the stream ends first or it is longer than `limit`. */
  async line(limit: number): Promise<string | undefined> {
    while (!this.#rest.includes(NEWLINE) && this.#rest.length <= limit && (await this.#extend()));
    const end = this.#rest.indexOf(NEWLINE);
    if (end < 0 || end > limit) return undefined;
    const text = this.#rest.toString("latin1", 0, end);
    this.#rest = this.#rest.subarray(end + 1);
    return text;
  }

  /** Gives how many bytes it put in `data`, which is full unless the stream has ended. */
  async fill(data: Uint8Array): Promise<number> {
    let filled = 0;
    while (filled < data.length && (this.#rest.length > 0 || (await this.#extend()))) {
      const count = this.#rest.copy(data, filled);
      this.#rest = this.#rest.subarray(count);
      filled += count;
    }
    return filled;
  }

  close(): void {
    this.#stream.destroy();
  }
}

/** Settles once the stream no longer needs `data`. The caller listens for the stream's errors too. */
export function send(stream: Writable, data: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => stream.write(data, (error) => (error ? reject(error) : resolve())));
}
