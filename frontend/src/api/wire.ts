import { decode, ExtensionCodec } from "@msgpack/msgpack";

const FLOAT32_ARRAY = 1;

const extensionCodec = new ExtensionCodec();
// The copy aligns the bytes, as a typed array needs.
extensionCodec.register({
  type: FLOAT32_ARRAY,
  encode: () => null,
  decode: (bytes) => new Float32Array(bytes.slice().buffer),
});

/** The other end of `scenescope/api/wire.py`. */
export const unpack = <Message>(bytes: ArrayBuffer) => decode(bytes, { extensionCodec }) as Message;
