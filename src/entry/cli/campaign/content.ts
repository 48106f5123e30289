import { basename } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import type { Client } from '../client.js';
import { readJsonFile, streamFile } from '../files.js';
import { parameterOf } from '../options.js';

export interface ContentOptions {
  content?: string;
  template?: string;
  language?: string;
  languageColumn?: string;
  param?: string[];
  headerParam?: string;
  headerImage?: string;
  headerVideo?: string;
  headerDocument?: string;
  headerFilename?: string;
  buttonParam?: string[];
  tenant?: string;
  dryRun?: boolean;
}

const cellOf = (column: string): string => `{{${column}}}`;

/** The campaign's content, from a file or from the template's flags. */
export async function contentFor(client: Client, options: ContentOptions): Promise<unknown> {
  if (options.content !== undefined) return readJsonFile(options.content);
  const { template: name, language, languageColumn, param = [], buttonParam = [] } = options;
  const header = await headerParameter(client, options);
  const components = [
    ...(header ? [{ type: 'header', parameters: [header] }] : []),
    ...(param.length > 0 ? [{ type: 'body', parameters: param.map(textParameter) }] : []),
    ...buttonParam.map(urlButton),
  ];
  const code = languageColumn === undefined ? language : cellOf(languageColumn);
  return { type: 'template', template: { name, language: { code }, ...(components.length > 0 && { components }) } };
}

function textParameter(flag: string): object {
  const parameter = parameterOf(flag);
  return { ...parameter, text: cellOf(parameter.text) };
}

function urlButton(flag: string, place: number): object {
  const [, index = String(place), column = flag] = /^(\d)=(.+)$/.exec(flag) ?? [];
  return { type: 'button', sub_type: 'url', index, parameters: [{ type: 'text', text: cellOf(column) }] };
}

async function headerParameter(client: Client, options: ContentOptions): Promise<object | undefined> {
  const sources = { image: options.headerImage, video: options.headerVideo, document: options.headerDocument };
  const [type, source] = Object.entries(sources).find(([, each]) => each !== undefined) ?? [];
  if (!type || !source) return options.headerParam === undefined ? undefined : textParameter(options.headerParam);
  const isLink = /^https?:\/\//.test(source);
  const file = isLink ? { link: source } : { id: await mediaIdOf(client, source, options) };
  // WhatsApp shows a document that has no name as "Untitled".
  const name = options.headerFilename ?? (isLink ? nameInLink(source) : basename(source));
  return { type, [type]: { ...file, filename: type === 'document' ? name : undefined } };
}

/** The end of its path. Not by `URL`, which would encode the braces of a `{{column}}`. */
function nameInLink(link: string): string {
  return percentDecode(basename(link.replace(/[?#].*/, '')));
}

/** A dry run stores nothing, so it only sees that the file can be read. */
async function mediaIdOf(client: Client, file: string, { tenant, dryRun }: ContentOptions): Promise<string> {
  if (!dryRun) return (await client.uploadMedia(file, tenant)).id;
  (await streamFile(file)).destroy();
  return `(${basename(file)})`;
}
