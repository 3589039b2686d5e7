import { createGunzip } from 'node:zlib';

/** The content of a gzip file, or of each member of a zip file such as a workbook. Other bytes give nothing. */
export async function* unpackedStreams(bytes: Buffer): AsyncGenerator<AsyncIterable<Buffer>> {
  const signature = bytes.toString('hex', 0, 4);
  if (signature.startsWith('1f8b')) yield createGunzip({ chunkSize: 2 ** 20 }).end(bytes);
  if (signature !== '504b0304') return;
  const { default: yauzl } = await import('yauzl');
  const zip = await yauzl.fromBufferPromise(bytes);
  for await (const entry of zip.eachEntry()) yield await zip.openReadStreamPromise(entry);
}
