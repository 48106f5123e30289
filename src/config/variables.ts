import type { Audit } from './audit.js';

// Inside `{ token: ${T} }` YAML would read the variable's braces as its own. Before parsing they are swapped
// for two private-use characters, which keeps every line and column where it was.
const WRITTEN = /\$\{([^{}\r\n]*)\}/g;
const MASKED = /\$\uE000([^\uE000\uE001]*)\uE001/g;

export function maskVariables(text: string): string {
  return text.replace(WRITTEN, (_, name: string) => `$\uE000${name}\uE001`);
}

/** Works on one parsed value, so whatever a variable holds stays inside that value. */
export function fillVariables(masked: string, path: string, env: NodeJS.ProcessEnv, audit: Audit): string {
  return masked.replace(MASKED, (_, name: string) => {
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      audit.report(path, `has a variable that is not written as \${NAME}. Defaults and expressions are not supported.`);
    } else if (value === undefined) {
      audit.report(path, `needs the environment variable ${name}, which is not set. Set it, or write the value here.`);
    }
    return value ?? '';
  });
}
