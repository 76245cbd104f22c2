/** Arrays arrive as safetensors: the length of a JSON header, the header, then aligned little-endian data. */
const LENGTH_BYTES = 8;
const TYPES = { F64: Float64Array, F32: Float32Array, I32: Int32Array, U32: Uint32Array, U8: Uint8Array };

type Dtype = keyof typeof TYPES;
type Header = Record<string, { dtype: Dtype; data_offsets: [number, number] }> & {
  __metadata__?: Record<string, string>;
};

export interface Arrays {
  /** Texts by name. Of a match, `provenance` gives its inputs, options and versions, as the exports state them. */
  texts: Record<string, string>;
  has(name: string): boolean;
  /** A flat view of the downloaded bytes, with no copy. */
  get<D extends Dtype>(name: string, dtype: D): (typeof TYPES)[D]["prototype"];
}

export function readArrays(buffer: ArrayBuffer): Arrays {
  const headerBytes = Number(new DataView(buffer).getBigUint64(0, true));
  const header: Header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, LENGTH_BYTES, headerBytes)));
  return {
    texts: header.__metadata__ ?? {},
    has: (name) => name in header,
    get(name, dtype) {
      if (header[name]?.dtype !== dtype) throw new Error(`The service sent no ${dtype} array named ${name}.`);
      const [start, end] = header[name].data_offsets;
      const type = TYPES[dtype];
      return new type(buffer, LENGTH_BYTES + headerBytes + start, (end - start) / type.BYTES_PER_ELEMENT);
    },
  };
}
