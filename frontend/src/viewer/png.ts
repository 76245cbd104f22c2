import { buf as crc32 } from "crc-32";

const HEADER_BYTES = 33; // the signature and the IHDR chunk, which must come first

function uint32(value: number): ArrayBuffer {
  const view = new DataView(new ArrayBuffer(4));
  view.setUint32(0, value);
  return view.buffer;
}

/** The same picture with an ASCII description, which a canvas cannot write itself. */
export function withDescription(png: Blob, text: string): Blob {
  const type = "tEXt";
  const chunk = new TextEncoder().encode(`${type}Description\0${text}`);
  const parts = [uint32(chunk.length - type.length), chunk, uint32(crc32(chunk))];
  return new Blob([png.slice(0, HEADER_BYTES), ...parts, png.slice(HEADER_BYTES)], { type: png.type });
}
