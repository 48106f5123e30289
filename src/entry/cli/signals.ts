const ENDING = ['SIGINT', 'SIGTERM'] as const;
/** Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1000;

/** Resolves at the first SIGINT or SIGTERM. A later one ends the process at once, as by default. */
export function askedToEnd(): Promise<void> {
  return new Promise((resolve) => {
    const stopListening = (): void => {
      for (const name of ENDING) process.off(name, onSignal);
    };
    const onSignal = (): void => {
      setTimeout(stopListening, ECHO_MS).unref();
      resolve();
    };
    for (const name of ENDING) process.on(name, onSignal);
  });
}
