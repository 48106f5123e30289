import { pino } from 'pino';
import type { Settings } from '../core/settings.js';
import type { Log } from './context.js';

/** Lines past this are dropped while standard output takes none. */
const MAX_UNWRITTEN_BYTES = 1024 * 1024;

let output: ReturnType<typeof pino.destination> | undefined;

/** JSON lines on standard output. A full disk loses lines and nothing else, and logging goes on once it has room. */
export function standardLogger(level: Settings['logLevel']): Log {
  output ??= openOutput();
  return pino({ level }, output);
}

function openOutput(): ReturnType<typeof pino.destination> {
  const opened = pino.destination({ sync: false, maxLength: MAX_UNWRITTEN_BYTES });
  let isFailing = false;
  opened.on('error', () => {
    isFailing = true;
  });
  opened.on('write', () => {
    isFailing = false;
  });
  // Only a line that fits makes it try again.
  opened.on('drop', () => opened.write(''));
  // pino's own flush at exit would wait for room for ever.
  process.prependListener('exit', () => isFailing && opened.destroy());
  return opened;
}
