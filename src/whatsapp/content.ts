import { type Issue, invalid } from '../core/refusal.js';
import { asObject, asText, isObject, type JsonObject } from '../schema/json.js';
import { normalLanguage } from './language.js';
import { MEDIA_KINDS } from './media.js';
import { SHAPE_OF_TYPE } from './shapes.js';

/** Meta's message object without the addressing fields. */
export type Content = { type: string; [key: string]: unknown };

export interface Inspection {
  template: { name: string; language: string } | undefined;
  workClass: 'text' | 'media';
  /** Our own `med_…` ids, each once. They must be uploaded and replaced before the message leaves. */
  mediaIds: string[];
}

/** As JSON. */
export const MAX_CONTENT_CHARS = 128 * 1024;
export const MAX_NESTING = 32;
const ADDRESSING_FIELDS = ['messaging_product', 'to', 'recipient', 'recipient_type', 'biz_opaque_callback_data'];
/** The provider would read these as another kind of call, or as another's credentials, under fairlane's token. */
const CALL_FIELDS =
  /^\W*(status|message.id|typing.indicator|access.token|appsecret.proof|method|batch|relative.url|(paid.)?messaging.account.id)\b/i;
const MISSPELT_LANGUAGE = /"language":\{[^{}]*?"code":"(?![a-z]{2,3}(?:_[A-Z]{2})?")/;
const EXAMPLE = '{ "type": "text", "text": { "body": "Hello" } }';

/** Refuses what Meta is sure to refuse, and says what the rest means for scheduling. */
export function inspectContent(content: unknown, path: string): Inspection {
  if (!isObject(content)) {
    const fault = content === undefined ? 'is missing' : 'is not an object';
    throw invalid([{ path, message: `${fault}. Write a message such as ${EXAMPLE}.` }]);
  }
  const type = typeOf(content);
  const issues = foreignFieldIssues(content, path);
  if (type === undefined)
    issues.push({
      path: `${path}.type`,
      message: 'is needed. Write text, template, image or another of Meta’s types.',
    });
  else SHAPE_OF_TYPE.get(type)?.(content[type], `${path}.${type}`, issues);
  if (issues.length > 0) throw invalid(issues);

  const media: JsonObject[] = [];
  collectMedia(content, media, path, 1);
  return {
    template: templateOf(content),
    workClass: media.length > 0 ? 'media' : 'text',
    mediaIds: media.length > 0 ? ownIds(media) : [],
  };
}

/** Touches only ids in a media object: the same characters in a caption stay as they are. */
export function replaceMediaIds(contentJson: string, providerIds: ReadonlyMap<string, string>): string {
  const content: JsonObject = JSON.parse(contentJson);
  const media: JsonObject[] = [];
  collectMedia(content, media, 'content', 1);
  for (const item of media) {
    if (typeof item.id === 'string') item.id = providerIds.get(item.id) ?? item.id;
  }
  return JSON.stringify(content);
}

/** Meta refuses `pt-BR` and `en_us`. Only content that seems to have such a spelling is parsed. */
export function withMetasLanguage(contentJson: string): string {
  if (!MISSPELT_LANGUAGE.test(contentJson)) return contentJson;
  const content: JsonObject = JSON.parse(contentJson);
  const language = asObject(asObject(content.template).language);
  if (typeof language.code === 'string') language.code = normalLanguage(language.code);
  return JSON.stringify(content);
}

function foreignFieldIssues(content: JsonObject, path: string): Issue[] {
  const issues: Issue[] = [];
  for (const field of Object.keys(content)) {
    if (field === 'type' || SHAPE_OF_TYPE.has(field) || content[field] === undefined) continue;
    const refuse = (message: string): number => issues.push({ path: `${path}.${field}`, message });
    if (ADDRESSING_FIELDS.includes(field)) refuse('is an addressing field, which fairlane writes itself. Remove it.');
    else if (CALL_FIELDS.test(field)) refuse('is a parameter of the call, and no part of a message. Remove it.');
  }
  return issues;
}

/** Meta takes a text without its type. */
function typeOf(content: JsonObject): string | undefined {
  return asText(content.type ?? (content.text === undefined ? undefined : 'text'))?.toLowerCase();
}

export function templateOf(content: JsonObject): Inspection['template'] {
  if (typeOf(content) !== 'template') return undefined;
  const { name, language } = asObject(content.template);
  return { name: String(name), language: normalLanguage(String(asObject(language).code)) };
}

/** Finds media wherever it stands (headers, cards, types yet to come), and refuses what cannot be written as JSON. */
function collectMedia(parent: object, found: JsonObject[], path: string, level: number): void {
  if (level > MAX_NESTING)
    throw invalid([{ path, message: `is nested more than ${MAX_NESTING} levels deep. Flatten it.` }]);
  for (const key of Object.keys(parent)) {
    const part = (parent as JsonObject)[key];
    if (typeof part === 'bigint')
      throw invalid([{ path, message: 'holds a BigInt, which JSON cannot. Write it as text.' }]);
    if (typeof part !== 'object' || part === null) continue;
    if ((MEDIA_KINDS.has(key) || key === 'gif') && isObject(part)) found.push(part);
    collectMedia(part, found, path, level + 1);
  }
}

function ownIds(media: JsonObject[]): string[] {
  return [...new Set(media.flatMap(({ id }) => (typeof id === 'string' && id.startsWith('med_') ? [id] : [])))];
}
