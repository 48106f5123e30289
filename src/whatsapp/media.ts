const KIB = 1024;
const MIB = 1024 * KIB;
const OFFICE = 'application/vnd.openxmlformats-officedocument';

/** The keys under which a message holds a media object, `{ id }` or `{ link }`. */
export const MEDIA_KINDS: ReadonlySet<string> = new Set(['image', 'video', 'audio', 'document', 'sticker']);

// Meta does not say which megabyte it means. The larger one refuses nothing that Meta would take.
const LIMIT_BYTES = new Map([
  ['image/jpeg', 5 * MIB],
  ['image/png', 5 * MIB],
  ['image/webp', 500 * KIB],
  ['video/mp4', 16 * MIB],
  ['video/3gpp', 16 * MIB],
  ['audio/aac', 16 * MIB],
  ['audio/amr', 16 * MIB],
  ['audio/mpeg', 16 * MIB],
  ['audio/mp4', 16 * MIB],
  ['audio/ogg', 16 * MIB],
  ['text/plain', 100 * MIB],
  ['application/pdf', 100 * MIB],
  ['application/msword', 100 * MIB],
  ['application/vnd.ms-excel', 100 * MIB],
  ['application/vnd.ms-powerpoint', 100 * MIB],
  [`${OFFICE}.wordprocessingml.document`, 100 * MIB],
  [`${OFFICE}.spreadsheetml.sheet`, 100 * MIB],
  [`${OFFICE}.presentationml.presentation`, 100 * MIB],
]);

export const MEDIA_TYPES: readonly string[] = [...LIMIT_BYTES.keys()];

/** Undefined for a type that WhatsApp does not take. */
export function mediaLimitBytes(contentType: string): number | undefined {
  const [type = ''] = contentType.split(';', 1);
  return LIMIT_BYTES.get(type.trim().toLowerCase());
}
