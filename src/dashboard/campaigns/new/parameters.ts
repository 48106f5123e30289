import type { CampaignFile, CampaignView } from '../../../features/campaigns/schemas.js';
import type { TemplateView } from '../../../features/provider/schemas.js';
import { asList, asObject, asText, type JsonObject } from '../../../schema/json.js';
import { lower, objectsIn, PLACEHOLDER } from '../../../whatsapp/preview.js';
import { inWords } from '../../words/format.js';

/** Something that a template leaves for its sender to fill. */
export interface Parameter {
  /** Such as `body.1`, `header.image` or `button.0`. */
  key: string;
  label: string;
  /** The words around it. */
  hint?: string;
  /** What a column that suits it may be called, the likeliest first. */
  names: string[];
  /** The template's own example. */
  example?: string;
  isAttachment?: boolean;
}

/** By the parameter's key: fixed text, `{{column}}`, or a mixture. */
export type Values = Record<string, string>;

export type Definition = Pick<TemplateView, 'name' | 'language' | 'components'>;

/** A component of the content, with the parameters that it is made from. */
interface Part {
  parameters: Parameter[];
  componentOf(values: string[]): JsonObject;
}

const GREETING = /^(hi|hello|hey|dear|thanks|hola|olá|oi|bonjour|hallo|ciao|halo)$/i;
const LOCATION_FIELDS = ['name', 'address', 'latitude', 'longitude'];

const lettersOf = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** The form has no fields for carousels and other special parts. */
export function isFillable({ components }: Definition): boolean {
  return components.every(({ type }) => ['header', 'body', 'footer', 'buttons'].includes(lower(type)));
}

export function parametersOf(template: Definition): Parameter[] {
  return partsOf(template).flatMap(({ parameters }) => parameters);
}

export function contentOf(template: Definition, values: Values): CampaignView['content'] {
  const components = partsOf(template).map(({ parameters, componentOf }) =>
    componentOf(parameters.map(({ key }) => values[key]?.trim() ?? '')),
  );
  const { name, language: code } = template;
  return { type: 'template', template: { name, language: { code }, ...(components.length > 0 && { components }) } };
}

/** The reverse of `contentOf`. */
export function valuesIn(components: unknown): Values {
  const entries = objectsIn(components).flatMap(({ type, index, parameters }) =>
    objectsIn(parameters).flatMap((parameter, place): [string, unknown][] => {
      const [part, kind] = [lower(type), lower(parameter.type)];
      const given = parameter[kind];
      if (part === 'button') return [[`button.${index}`, given]];
      if (kind === 'text') return [[`${part}.${parameter.parameter_name ?? place + 1}`, given]];
      if (kind === 'location') return LOCATION_FIELDS.map((field) => [`location.${field}`, asObject(given)[field]]);
      return [[`${part}.${kind}`, asObject(given).link ?? asObject(given).id]];
    }),
  );
  return Object.fromEntries(entries.map(([key, value]) => [key, String(value ?? '')]));
}

/** A column whose name is one of the parameter's, or holds one, or else whose cells have the template's example. */
export function suggestedColumn({ names, example }: Parameter, { columns, rows }: CampaignFile): string | undefined {
  const wordsOf = (column: string): string[] => column.toLowerCase().split(/[^\p{L}\p{N}]+/u);
  return [
    ...names.flatMap((name) => columns.filter((column) => lettersOf(column) === lettersOf(name))),
    ...names.flatMap((name) => columns.filter((column) => wordsOf(column).at(-1) === name.toLowerCase())),
    ...columns.filter((_, index) => rows.some((row) => row[index] === example)),
  ][0];
}

function partsOf({ components }: Definition): Part[] {
  const parts = components.flatMap((component): Part | Part[] => {
    const [type, format] = [lower(component.type), lower(component.format ?? 'text')];
    if (type === 'buttons') return objectsIn(component.buttons).flatMap(buttonPart);
    if (format === 'text') return textPart(type, component);
    return format === 'location' ? LOCATION_PART : attachmentPart(format);
  });
  return parts.filter(({ parameters }) => parameters.length > 0);
}

function textPart(type: string, component: JsonObject): Part {
  const text = asText(component.text) ?? '';
  const examples = asList(asObject(component.example)[`${type}_text`]).flat();
  const matches = [...text.matchAll(PLACEHOLDER)];
  // Numbered parameters are sent in the order of their numbers, wherever they stand in the text.
  const names = [...new Set(matches.map(([, name = '']) => name))].sort((a, b) => Number(a) - Number(b) || 0);
  const isNamed = (name: string): boolean => /\D/.test(name);
  return {
    parameters: names.map((name) => {
      const { index, 0: placeholder } = matches.find((match) => match[1] === name) as RegExpExecArray;
      const phrase = text
        .slice(0, index)
        .split(/[.!?}\n]/)
        .at(-1);
      const before = phrase?.match(/[\p{L}\p{N}]+/gu) ?? [];
      const [word = '', earlier = ''] = before.toReversed();
      const fromText = GREETING.test(word) ? ['first name', 'name'] : [`${earlier} ${word}`, word, earlier];
      return {
        key: `${type}.${name}`,
        label: `${inWords(type)} {{${name}}}`,
        hint: around(text, index, placeholder.length),
        names: (isNamed(name) ? [name, name.split('_').at(-1) ?? ''] : fromText).filter(lettersOf),
        example: asText(examples[Number(name) - 1]),
      };
    }),
    componentOf: (values) => ({
      type,
      parameters: names.map((name, place) => ({
        type: 'text',
        text: values[place],
        ...(isNamed(name) && { parameter_name: name }),
      })),
    }),
  };
}

/** Two words on each side. */
function around(text: string, index: number, length: number): string {
  const before = /(\S+ ){0,2}\S*$/.exec(text.slice(0, index))?.[0];
  const after = /^\S*( \S+){0,2}/.exec(text.slice(index + length))?.[0];
  return `“${before}${text.slice(index, index + length)}${after}”`;
}

function attachmentPart(format: string): Part {
  return {
    parameters: [{ key: `header.${format}`, label: `Header ${format}`, names: [format], isAttachment: true }],
    componentOf: ([value = '']) => ({
      type: 'header',
      parameters: [{ type: format, [format]: /^(med_\w+|\d+)$/.test(value) ? { id: value } : { link: value } }],
    }),
  };
}

const LOCATION_PART: Part = {
  parameters: LOCATION_FIELDS.map((field) => ({
    key: `location.${field}`,
    label: `Place’s ${field}`,
    names: [field === 'name' ? 'place' : field],
  })),
  componentOf: (values) => {
    const location = Object.fromEntries(LOCATION_FIELDS.map((field, place) => [field, values[place]]));
    return { type: 'header', parameters: [{ type: 'location', location }] };
  },
};

function buttonPart({ type, text, url }: JsonObject, index: number): Part | [] {
  const isCoupon = lower(type) === 'copy_code';
  const isCode = isCoupon || lower(type) === 'otp';
  const link = asText(url);
  if (!isCode && !link?.includes('{{')) return [];
  const lastWord = /(\w+)\W*\{\{/.exec(link ?? '')?.[1] ?? 'link';
  return {
    parameters: [
      {
        key: `button.${index}`,
        label: `Button “${asText(text) ?? 'Copy code'}”`,
        hint: isCode ? 'The code that it copies' : `The end of ${link}`,
        names: isCode ? ['coupon', 'code'] : [lastWord, 'link', 'url'],
      },
    ],
    componentOf: ([value]) => ({
      type: 'button',
      sub_type: isCoupon ? 'copy_code' : 'url',
      index: String(index),
      parameters: [isCoupon ? { type: 'coupon_code', coupon_code: value } : { type: 'text', text: value }],
    }),
  };
}
