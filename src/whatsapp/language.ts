/** Sends say `en_GB` and webhooks say `en-GB`; a hold on a template must match both. */
export function normalLanguage(code: string): string {
  const split = code.search(/[-_]/);
  if (split === -1) return code.toLowerCase();
  return `${code.slice(0, split).toLowerCase()}_${code.slice(split + 1).toUpperCase()}`;
}
