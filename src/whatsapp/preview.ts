import { asList, asObject, asText, type JsonObject } from '../schema/json.js';

// The dashboard bundles this file.

/** A message as its recipient reads it. The texts keep WhatsApp's marks, such as `*bold*`. */
export interface Preview {
  /** `format` is `text`, `image`, `video`, `document`, `location` and so on. For a file, `text` is its name. */
  header: { format: string; text: string | null; link: string | null } | null;
  body: string;
  footer: string | null;
  /** `detail` is the link, phone number or code behind it. */
  buttons: { type: string; text: string; detail: string | null }[];
}

export const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;

/** `components` are those of the template's definition. Without them, a template's wording is not known. */
export function previewOf(content: unknown, components?: JsonObject[]): Preview | null {
  const message = asObject(content);
  const type = lower(message.type ?? 'text');
  const part = asObject(message[type]);
  if (type === 'template') return components ? templatePreview(objectsIn(part.components), components) : null;
  if (type === 'interactive') return interactivePreview(part);
  const header = type === 'text' ? null : headerOf(message);
  return { header, body: String(part.body ?? part.caption ?? ''), footer: null, buttons: [] };
}

function templatePreview(given: JsonObject[], defined: JsonObject[]): Preview {
  const [header] = ofType(defined, 'header');
  const parametersOf = (part: string): JsonObject[] => objectsIn(ofType(given, part)[0]?.parameters);
  const textOf = (part: string): string => filled(ofType(defined, part)[0]?.text, parametersOf(part));
  const format = lower(header?.format ?? 'text');
  const parameter = format === 'text' ? { text: textOf('header') } : parametersOf('header')[0];
  return {
    header: header ? headerOf({ ...parameter, type: format }) : null,
    body: textOf('body'),
    footer: textOf('footer') || null,
    buttons: objectsIn(ofType(defined, 'buttons')[0]?.buttons).map(({ type, text, url, phone_number }, index) => {
      const own = given.find((each) => lower(each.type) === 'button' && Number(each.index) === index);
      const parameters = objectsIn(own?.parameters);
      const detail = asText(filled(url, parameters)) ?? asText(phone_number) ?? asText(parameters[0]?.coupon_code);
      return { type: lower(type), text: asText(text) ?? 'Copy code', detail: detail ?? null };
    }),
  };
}

function interactivePreview({ type, header, body, footer, action }: JsonObject): Preview {
  const { buttons, button, parameters } = asObject(action);
  const { display_text, flow_cta, url } = asObject(parameters);
  const label = asText(button ?? display_text ?? flow_cta);
  return {
    header: header ? headerOf(asObject(header)) : null,
    body: String(asObject(body).text ?? ''),
    footer: asText(asObject(footer).text) ?? null,
    buttons: label
      ? [{ type: url ? 'url' : lower(type), text: label, detail: asText(url) ?? null }]
      : objectsIn(buttons).map(({ reply }) => ({
          type: 'quick_reply',
          text: `${asObject(reply).title}`,
          detail: null,
        })),
  };
}

/** From an object whose `type` names the field that holds it. */
function headerOf(holder: JsonObject): Preview['header'] {
  const format = lower(holder.type);
  const { filename, name, link } = asObject(holder[format]);
  return {
    format,
    text: asText(format === 'text' ? holder.text : (filename ?? name)) ?? null,
    link: asText(link) ?? null,
  };
}

/** A placeholder that has no parameter stays as it is. */
function filled(text: unknown, parameters: JsonObject[]): string {
  return (asText(text) ?? '').replace(PLACEHOLDER, (placeholder, name: string) => {
    const parameter = parameters.find((each) => each.parameter_name === name) ?? parameters[Number(name) - 1];
    return String(
      parameter?.text ?? asObject(parameter?.currency ?? parameter?.date_time).fallback_value ?? placeholder,
    );
  });
}

/** Definitions write types in capitals, and sends in either case. */
export function ofType(parts: JsonObject[], type: string): JsonObject[] {
  return parts.filter((part) => lower(part.type) === type);
}

export function objectsIn(list: unknown): JsonObject[] {
  return asList(list).map(asObject);
}

export function lower(type: unknown): string {
  return String(type).toLowerCase();
}
