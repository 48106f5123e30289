import { createReadStream } from 'node:fs';
import { TextDecoder } from '@exodus/bytes/encoding.js';
import { badFile, figure, LIMITS, quoted, tooLarge } from './limits.js';

/** A file's text in pieces, with every kind of line ending as `\n`. */
export async function* textOf(path: string, encoding: string): AsyncGenerator<string, void> {
  const decode = decoderOf(encoding);
  let endedInReturn = false;
  for await (const bytes of createReadStream(path)) {
    const text = decode(bytes);
    if (text.includes('\0')) {
      throw badFile('The file is not CSV, xlsx or JSON Lines text. Save it as "CSV UTF-8", or state its encoding.');
    }
    yield (endedInReturn && text.startsWith('\n') ? text.slice(1) : text).replace(/\r\n?/g, '\n');
    endedInReturn = text.endsWith('\r');
  }
  yield decode();
}

export function refuseLongLine(line: string, row: number): void {
  if (line.length <= LIMITS.lineChars) return;
  throw tooLarge(
    `Row ${row} is longer than ${figure(LIMITS.lineChars)} characters. Look there for a quote that is never closed.`,
  );
}

function decoderOf(encoding: string): (bytes?: Uint8Array) => string {
  let decoder: InstanceType<typeof TextDecoder>;
  try {
    decoder = new TextDecoder(encoding, { fatal: true });
  } catch {
    throw badFile(`encoding is ${quoted(encoding)}, which is not known. Write one such as utf-8 or windows-1252.`);
  }
  return (bytes) => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      throw badFile(
        `The file is not ${decoder.encoding} text, so names would arrive garbled. ` +
          'Save it as "CSV UTF-8" or xlsx, or state its encoding, such as windows-1252.',
      );
    }
  };
}
