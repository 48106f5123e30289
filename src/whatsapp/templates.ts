import type { Template, TemplateName } from '../core/provider-facts.js';
import type { Issue } from '../core/refusal.js';
import { asList, asObject, asText, type JsonObject } from '../schema/json.js';
import { lower, objectsIn, ofType, PLACEHOLDER } from './preview.js';
import { categoryOf, idOf, qualityOf, statusOf, templateNameOf } from './terms.js';

/** The id is that of one language. */
export type ListedTemplate = Template & { id?: string | undefined };

const PATH = 'content.template';

/** Meta matches any part of a name, so a page holds other templates too. */
export function templateListing(wabaId: string, name: string | undefined, after: string | undefined) {
  const fields = 'id,name,language,status,category,quality_score,components';
  const query = { fields, limit: '100', ...(name && { name }), ...(after && { after }) };
  return { relative: `${wabaId}/message_templates`, query };
}

export function templateCreation(wabaId: string, definition: JsonObject) {
  return { relative: `${wabaId}/message_templates`, json: definition };
}

/** `id` names one language. */
export function templateDeletion(wabaId: string, name: string, id: string | undefined) {
  return {
    relative: `${wabaId}/message_templates`,
    method: 'DELETE',
    query: { name, ...(id && { hsm_id: id }) },
  } as const;
}

/** Undefined for what is no list. `after` is the cursor of the next page, if there is one. */
export function readTemplateList({ data, paging }: JsonObject) {
  if (!Array.isArray(data)) return undefined;
  const templates = data.map(asObject).flatMap((listed): ListedTemplate | [] => {
    const named = templateNameOf(listed.name, listed.language);
    return named ? { ...named, ...detailsOf(listed), id: idOf(listed.id) } : [];
  });
  const { next, cursors } = asObject(paging);
  return { templates, after: next ? asText(asObject(cursors).after) : undefined };
}

/** The provider may choose another category than the one that was asked for. */
export function readCreatedTemplate(definition: TemplateName & JsonObject, reply: JsonObject): Template {
  const { name, language } = definition;
  return { name, language, ...detailsOf({ ...definition, status: 'PENDING', ...reply }) };
}

function detailsOf({ category, status, quality_score, components }: JsonObject): Omit<Template, keyof TemplateName> {
  return {
    category: categoryOf(category),
    status: statusOf(status),
    quality: qualityOf(asObject(quality_score).score),
    components: objectsIn(components),
  };
}

/** Why Meta would refuse every send of `content` as this template. `listed` holds all its languages. */
export function templateIssues(content: unknown, wanted: TemplateName, listed: Template[], forMarketing: boolean) {
  const definition = listed.find(({ language }) => language === wanted.language);
  const issue = (field: string, message: string): Issue[] => [{ path: `${PATH}.${field}`, message }];
  const title = `"${wanted.name}" in ${wanted.language}`;
  if (listed.length === 0) {
    const fix = "Check the name, and the number's wabaId.";
    return issue('name', `is "${wanted.name}", which this number's account does not have. ${fix}`);
  }
  if (!definition) {
    const languages = listed.map(({ language }) => language).join(', ');
    return issue('language.code', `is ${wanted.language}, but "${wanted.name}" exists only in ${languages}.`);
  }
  if (definition.status !== 'approved') {
    return issue('name', `is ${title}, whose status is ${definition.status.toUpperCase()}. Wait until it is approved.`);
  }
  if (forMarketing && definition.category !== 'marketing') {
    return issue(
      'name',
      `is ${title}, a ${definition.category?.toUpperCase()} template, which marketingEndpoint cannot send.`,
    );
  }
  const given = objectsIn(asObject(asObject(content).template).components);
  return misfitsOf(given, definition.components).flatMap((misfit) =>
    issue('components', `do not fit ${title}: ${misfit}.`),
  );
}

function misfitsOf(given: JsonObject[], defined: JsonObject[]): string[] {
  const parametersOf = (part: string): JsonObject[] => objectsIn(ofType(given, part)[0]?.parameters);
  const [header] = ofType(defined, 'header');
  const format = asText(header?.format)?.toLowerCase() ?? 'text';
  return [
    format === 'text'
      ? textMisfit('header', header, parametersOf('header'))
      : ofType(parametersOf('header'), format).length !== 1 && `its header needs one ${format} parameter`,
    textMisfit('body', ofType(defined, 'body')[0], parametersOf('body')),
    ...buttonMisfits(objectsIn(ofType(defined, 'buttons')[0]?.buttons), ofType(given, 'button')),
  ].filter((misfit) => misfit !== false);
}

function textMisfit(part: string, defined: JsonObject | undefined, parameters: JsonObject[]): string | false {
  const names = [...new Set([...(asText(defined?.text) ?? '').matchAll(PLACEHOLDER)].map(([, name = '']) => name))];
  const listed = names.length === 0 ? 'no parameters' : names.map((name) => `{{${name}}}`).join(', ');
  if (names.length !== parameters.length)
    return `its ${part} takes ${listed}, and the content gives ${parameters.length}`;
  const unnamed = names.find((name) => /\D/.test(name) && !parameters.some((each) => each.parameter_name === name));
  return unnamed !== undefined && `its ${part} needs a parameter named ${unnamed}`;
}

function buttonMisfits(buttons: JsonObject[], given: JsonObject[]): string[] {
  const subTypes = buttons.map(({ type }) => lower(type).replace(/^otp$/, 'url'));
  const strays = given.filter(({ index, sub_type }) => {
    const subType = lower(sub_type);
    return index === undefined ? !subTypes.includes(subType) : subTypes[Number(index)] !== subType;
  });
  const unfilled = buttons.flatMap(({ type, url }, place) => {
    const needsValue = asText(url)?.includes('{{') || /^(copy_code|otp)$/i.test(String(type));
    const isGiven = given.some(({ index, parameters }) => Number(index) === place && asList(parameters).length > 0);
    return needsValue && !isGiven ? `its ${subTypes[place]} button at index ${place} needs a parameter` : [];
  });
  return [...strays.map(({ index, sub_type }) => `it has no ${sub_type} button at index ${index}`), ...unfilled];
}
