const USER_ID = /^[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{1,128}$/;
const NUMBER = /^\+?\d+$/;
const LONGEST_TEXT = 160;

export function isUserId(text: string): boolean {
  return USER_ID.test(text);
}

/** A name of a person that the provider gave us, as a `contact`. Its word is taken for the length. */
export function aliasOf(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.length > LONGEST_TEXT) return undefined;
  if (NUMBER.test(value)) return value.replace('+', '');
  return isUserId(value) ? value : undefined;
}
