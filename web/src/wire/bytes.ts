/** The server sent bytes that do not follow the protocol. */
export class ProtocolError extends Error {
  override name = "ProtocolError";
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const encoder = new TextEncoder();

/** Reads the primitives of one message. Every method throws a ProtocolError rather than read past its end. */
export class Reader {
  private at = 0;
  private readonly view: DataView;

  constructor(private readonly data: Uint8Array) {
    this.view = new DataView(data.buffer, data.byteOffset, data.byteLength);
  }

  get left(): number {
    return this.data.length - this.at;
  }

  private advance(size: number): number {
    if (size > this.left) throw new ProtocolError("the message ends too early");
    this.at += size;
    return this.at - size;
  }

  end(): void {
    if (this.left > 0) throw new ProtocolError(`${this.left} bytes are left over`);
  }

  byte(): number {
    return this.view.getUint8(this.advance(1));
  }

  bool(): boolean {
    const byte = this.byte();
    if (byte > 1) throw new ProtocolError(`${byte} is no bool`);
    return byte === 1;
  }

  integer(size: 1 | 2 | 4, signed: boolean): number {
    const at = this.advance(size);
    const bits = size === 1 ? this.view.getUint8(at) : size === 2 ? this.view.getUint16(at, true) : this.view.getUint32(at, true);
    const spare = 32 - 8 * size;
    return signed ? (bits << spare) >> spare : bits;
  }

  integer64(signed: boolean): bigint {
    const at = this.advance(8);
    return signed ? this.view.getBigInt64(at, true) : this.view.getBigUint64(at, true);
  }

  float(size: 4 | 8): number {
    const at = this.advance(size);
    return size === 4 ? this.view.getFloat32(at, true) : this.view.getFloat64(at, true);
  }

  uvarint(): number {
    for (let sum = 0, scale = 1, n = 0; n < 10; n++, scale *= 128) {
      const byte = this.byte();
      sum += (byte & 127) * scale;
      if (byte < 128 && sum <= Number.MAX_SAFE_INTEGER) return sum;
      if (byte < 128) break;
    }
    throw new ProtocolError("a number is over 53 bits");
  }

  varint(): number {
    const zigzag = this.uvarint();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  /** Returns a view of the message, not a copy. */
  take(size: number): Uint8Array {
    const at = this.advance(size);
    return this.data.subarray(at, at + size);
  }

  bytes(): Uint8Array {
    return this.take(this.uvarint());
  }

  string(): string {
    return decoder.decode(this.bytes());
  }

  /** Reads items, each of which takes at least a byte. */
  repeat<T>(count: number, item: () => T): T[] {
    if (count > this.left) throw new ProtocolError(`${count} items do not fit in ${this.left} bytes`);
    const items: T[] = [];
    while (items.length < count) items.push(item());
    return items;
  }

  list<T>(item: () => T): T[] {
    return this.repeat(this.uvarint(), item);
  }
}

/** Builds one message. */
export class Writer {
  private data = new Uint8Array(64);
  private view = new DataView(this.data.buffer);
  private size = 0;

  /** Replaces data and view when they are full, so call it before reading either. */
  private reserve(size: number): number {
    if (this.size + size > this.data.length) {
      const grown = new Uint8Array(2 * (this.size + size));
      grown.set(this.data);
      this.data = grown;
      this.view = new DataView(grown.buffer);
    }
    this.size += size;
    return this.size - size;
  }

  finish(): Uint8Array<ArrayBuffer> {
    return this.data.slice(0, this.size);
  }

  byte(byte: number): this {
    const at = this.reserve(1);
    this.data[at] = byte;
    return this;
  }

  bool(value: boolean): this {
    return this.byte(value ? 1 : 0);
  }

  integer(size: 1 | 2 | 4, value: number): this {
    for (let n = 0; n < size; n++) this.byte(value >> (8 * n));
    return this;
  }

  integer64(value: bigint): this {
    const at = this.reserve(8);
    this.view.setBigUint64(at, value, true);
    return this;
  }

  float(size: 4 | 8, value: number): this {
    const at = this.reserve(size);
    if (size === 4) this.view.setFloat32(at, value, true);
    else this.view.setFloat64(at, value, true);
    return this;
  }

  uvarint(value: number): this {
    if (!Number.isSafeInteger(value) || value < 0) throw new RangeError(`${value} is no whole number of up to 53 bits`);
    for (; value >= 128; value = Math.floor(value / 128)) this.byte((value % 128) + 128);
    return this.byte(value);
  }

  varint(value: number): this {
    return this.uvarint(value < 0 ? -2 * value - 1 : 2 * value);
  }

  raw(bytes: Uint8Array): this {
    const at = this.reserve(bytes.length);
    this.data.set(bytes, at);
    return this;
  }

  bytes(bytes: Uint8Array): this {
    return this.uvarint(bytes.length).raw(bytes);
  }

  string(text: string): this {
    return this.bytes(encoder.encode(text));
  }

  list<T>(items: readonly T[], item: (value: T) => unknown): this {
    this.uvarint(items.length);
    for (const value of items) item(value);
    return this;
  }
}

/** Reads a number that stands for one of some names, counting from 1. */
export function readName<T>(r: Reader, names: readonly T[], what: string): T {
  const code = r.byte();
  const name = names[code - 1];
  if (name === undefined) throw new ProtocolError(`${code} is no ${what}`);
  return name;
}
