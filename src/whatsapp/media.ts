const KIB = 1024;
const MIB = 1024 * KIB;
const OFFICE = 'application/vnd.openxmlformats-officedocument';

/** The keys under which a message holds a media object, `{ id }` or `{ link }`. */
export const MEDIA_KINDS: ReadonlySet<string> = new Set(['image', 'video', 'audio', 'document', 'sticker']);

export interface MediaType {
  contentType: string;
  /** The type of message that carries it. */
  kind: string;
  limitBytes: number;
  extensions: string[];
}

// Meta does not say which megabyte it means. The larger one refuses nothing that Meta would take.
const TABLE: [contentType: string, kind: string, limitBytes: number, ...extensions: string[]][] = [
  ['image/jpeg', 'image', 5 * MIB, '.jpg', '.jpeg'],
  ['image/png', 'image', 5 * MIB, '.png'],
  ['image/webp', 'sticker', 500 * KIB, '.webp'],
  ['video/mp4', 'video', 16 * MIB, '.mp4'],
  ['video/3gpp', 'video', 16 * MIB, '.3gp'],
  ['audio/aac', 'audio', 16 * MIB, '.aac'],
  ['audio/amr', 'audio', 16 * MIB, '.amr'],
  ['audio/mpeg', 'audio', 16 * MIB, '.mp3'],
  ['audio/mp4', 'audio', 16 * MIB, '.m4a'],
  ['audio/ogg', 'audio', 16 * MIB, '.ogg', '.opus', '.oga'],
  ['text/plain', 'document', 100 * MIB, '.txt'],
  ['application/pdf', 'document', 100 * MIB, '.pdf'],
  ['application/msword', 'document', 100 * MIB, '.doc'],
  ['application/vnd.ms-excel', 'document', 100 * MIB, '.xls'],
  ['application/vnd.ms-powerpoint', 'document', 100 * MIB, '.ppt'],
  [`${OFFICE}.wordprocessingml.document`, 'document', 100 * MIB, '.docx'],
  [`${OFFICE}.spreadsheetml.sheet`, 'document', 100 * MIB, '.xlsx'],
  [`${OFFICE}.presentationml.presentation`, 'document', 100 * MIB, '.pptx'],
];

export const MEDIA_TYPES: readonly MediaType[] = TABLE.map(([contentType, kind, limitBytes, ...extensions]) => ({
  contentType,
  kind,
  limitBytes,
  extensions,
}));

/** What browsers and tools call these types. */
const OTHER_NAMES = new Map([
  ['image/jpg', 'image/jpeg'],
  ['image/pjpeg', 'image/jpeg'],
  ['audio/opus', 'audio/ogg'],
  ['audio/mp3', 'audio/mpeg'],
  ['audio/m4a', 'audio/mp4'],
  ['audio/x-m4a', 'audio/mp4'],
  ['audio/x-aac', 'audio/aac'],
  ['video/3gp', 'video/3gpp'],
]);

/** Reads a `Content-Type` header. Undefined for a type that WhatsApp does not take. */
export function mediaTypeOf(header: string): MediaType | undefined {
  const given = header.split(';', 1)[0]?.trim().toLowerCase() ?? '';
  const named = OTHER_NAMES.get(given) ?? given;
  return MEDIA_TYPES.find(({ contentType }) => contentType === named);
}
