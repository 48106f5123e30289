import { asObject, type JsonObject } from '../../schema/json.js';
import { templateOf } from '../../whatsapp/content.js';
import { type Preview, previewOf } from '../../whatsapp/preview.js';

/** The definitions of the templates that a campaign's rows may name. */
export type Wordings = { name: string; language: string; components: JsonObject[] }[];

/** In characters, once its parameters are filled in. */
const TEMPLATE_LIMITS = { body: 1024, header: 60 };

export function previewWith(wordings: Wordings, content: unknown): Preview | null {
  const template = templateOf(asObject(content));
  const definition = wordings.find(({ name, language }) => name === template?.name && language === template.language);
  return previewOf(content, definition?.components);
}

/** Why WhatsApp would refuse a template that reads like this, if it would. */
export function lengthFaultOf({ header, body }: Preview): string | undefined {
  return overLimit('body', body) ?? overLimit('header', (header?.format === 'text' && header.text) || '');
}

function overLimit(part: keyof typeof TEMPLATE_LIMITS, text: string): string | undefined {
  const limit = TEMPLATE_LIMITS[part];
  const length = text.length > limit ? [...text].length : text.length;
  if (length <= limit) return undefined;
  return `This row fills the template's ${part} to ${length} characters, and WhatsApp takes ${limit}. Shorten its cells.`;
}
