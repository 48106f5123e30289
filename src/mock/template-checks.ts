import type { Refusal } from './errors.js';
import type { Json, LedgerEntry } from './ledger.js';
import { hasOneSource, MEDIA_TYPES } from './message-checks.js';
import type { MockOptions } from './options.js';
import type { TemplateComponent, TemplateDefinition, Templates } from './templates.js';

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const FORBIDDEN_SPACE = /[\n\t]| {5}/;
const CODE_BY_STATUS: Record<string, number> = { PAUSED: 132015, DISABLED: 132016 };
/** The `sub_type` that a send uses for each kind of button, where the two differ. */
const SUB_TYPES: Record<string, string> = { otp: 'url' };

/** Without `templates` in the options, any name is taken, and only the parameters' own form is checked. */
export function checkTemplate(
  entry: LedgerEntry,
  definition: TemplateDefinition | undefined,
  templates: Templates,
  options: MockOptions,
): Refusal | undefined {
  const { name, language, components = [] } = entry.body.template;
  if (options.templates && !definition) return { code: 132001, details: `No template ${name} in ${language.code}.` };
  const status = templates.statusOf(definition ?? { name, language: language.code });
  if (status !== 'APPROVED') return { code: CODE_BY_STATUS[status] ?? 132001, details: `The template is ${status}.` };

  const badParameter = firstRefusal<Json>(components, (part) => firstRefusal(part.parameters ?? [], checkParameter));
  if (badParameter || !definition) return badParameter;

  const defined = (type: string): TemplateComponent | undefined => ofType(definition.components ?? [], type)[0];
  const given = (type: string): Json[] => ofType<Json>(components, type)[0]?.parameters ?? [];
  return (
    checkCategory(entry, definition) ??
    checkHeader(defined('header'), given('header')) ??
    checkPlaceholders('body', defined('body')?.text, given('body')) ??
    checkFilledLength(defined('body')?.text ?? '', given('body'), options) ??
    checkButtons(defined('buttons')?.buttons ?? [], ofType(components, 'button'))
  );
}

function checkParameter(parameter: Json): Refusal | undefined {
  const { type, text } = parameter;
  if (MEDIA_TYPES.has(type) && !hasOneSource(parameter[type])) {
    return { code: 132018, details: `The ${type} parameter needs exactly one of id and link.` };
  }
  if (type !== 'text') return undefined;
  if (typeof text !== 'string' && typeof text !== 'number')
    return { code: 100, details: 'A text parameter needs text.' };
  if (text === '') return { code: 131008, details: 'A text parameter is empty.' };
  if (!FORBIDDEN_SPACE.test(String(text))) return undefined;
  return { code: 132018, details: 'A text parameter has a line break, a tab or more than 4 spaces in a row.' };
}

function checkCategory({ endpoint, body }: LedgerEntry, definition: TemplateDefinition): Refusal | undefined {
  const { category = 'MARKETING' } = definition;
  if (endpoint === 'marketing_messages' && category !== 'MARKETING') return { code: 134100 };
  return category === 'AUTHENTICATION' && body.to === undefined ? { code: 131062 } : undefined;
}

function checkHeader(header: TemplateComponent | undefined, parameters: Json[]): Refusal | undefined {
  const format = header?.format?.toLowerCase() ?? 'text';
  if (format === 'text') return checkPlaceholders('header', header?.text, parameters);
  if (parameters.length === 1 && parameters[0]?.type.toLowerCase() === format) return undefined;
  return { code: 132012, details: `The header needs one ${format} parameter.` };
}

function checkPlaceholders(part: string, text: string | undefined, parameters: Json[]): Refusal | undefined {
  const names = new Set([...(text ?? '').matchAll(PLACEHOLDER)].map(([, name = '']) => name));
  if (names.size !== parameters.length) {
    return { code: 132000, details: `The ${part} takes ${names.size} parameters, and ${parameters.length} came.` };
  }
  const missing = [...names].find((name) => /\D/.test(name) && !parameters.some((p) => p.parameter_name === name));
  return missing ? { code: 100, details: `The ${part} has no parameter with parameter_name ${missing}.` } : undefined;
}

function checkFilledLength(text: string, parameters: Json[], options: MockOptions): Refusal | undefined {
  const { filledBodyLimit = 32_768, lengthUnit } = options;
  const filled = text.replace(PLACEHOLDER, (_, name: string) => {
    const parameter = parameters.find((each) => each.parameter_name === name) ?? parameters[Number(name) - 1];
    return String(parameter?.text ?? parameter?.[parameter.type]?.fallback_value ?? '');
  });
  const fits = filled.length <= filledBodyLimit || (lengthUnit !== 'utf16' && [...filled].length <= filledBodyLimit);
  return fits ? undefined : { code: 132005, details: `The filled body is over ${filledBodyLimit} characters.` };
}

function checkButtons(buttons: NonNullable<TemplateComponent['buttons']>, given: Json[]): Refusal | undefined {
  const subTypes = buttons.map(({ type }) => SUB_TYPES[type.toLowerCase()] ?? type.toLowerCase());
  const stray = given.find(
    ({ sub_type, index = sub_type === 'voice_call' ? subTypes.indexOf(sub_type) : -1 }) =>
      subTypes[Number(index)] !== String(sub_type).toLowerCase(),
  );
  if (stray) return { code: 132018, details: `The template has no ${stray.sub_type} button at index ${stray.index}.` };
  const unfilled = buttons.findIndex(({ type, url }, index) => {
    const needsValue = url?.includes('{{') || ['copy_code', 'otp'].includes(type.toLowerCase());
    return needsValue && !given.some((part) => Number(part.index) === index && part.parameters?.length > 0);
  });
  return unfilled < 0 ? undefined : { code: 131008, details: `The button at index ${unfilled} needs a parameter.` };
}

/** Definitions write types in capitals and sends in lower case; Meta takes either. */
function ofType<Part extends Json>(parts: Part[], type: string): Part[] {
  return parts.filter((part) => part.type.toLowerCase() === type);
}

function firstRefusal<Item>(items: Item[], check: (item: Item) => Refusal | undefined): Refusal | undefined {
  for (const item of items) {
    const refusal = check(item);
    if (refusal) return refusal;
  }
  return undefined;
}
