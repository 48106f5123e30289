import type { CampaignRequest } from '../../../features/campaigns/schemas.js';

/** As the API's query names them. An empty one is left to its default. */
export type FileOptions = Record<'phoneColumn' | 'country' | 'countryColumn' | 'sheet' | 'encoding', string>;

export interface Parameter {
  column: string;
  /** Empty in a template that numbers its parameters. */
  name: string;
}

/** The form, as typed. */
export interface Plan extends FileOptions {
  file: File | undefined;
  from: string;
  tenant: string;
  name: string;
  template: string;
  language: string;
  parameters: Parameter[];
  headerImage: string;
  sendAt: string;
  windowFrom: string;
  windowTo: string;
  timeZone: string;
}

type TextField = Exclude<keyof Plan, 'file' | 'parameters'>;

export interface Editor {
  plan: Plan;
  change(fields: Partial<Plan>): void;
  /** The props that tie a control to a field. */
  bind(field: TextField): { value: string; onValue(value: string): void };
}

export function blankPlan(from: string, tenant: string): Plan {
  return {
    ...{ file: undefined, from, tenant, phoneColumn: '', country: '', countryColumn: '', sheet: '', encoding: '' },
    ...{ name: '', template: '', language: '', parameters: [], headerImage: '' },
    ...{ sendAt: '', windowFrom: '', windowTo: '', timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone },
  };
}

export function fileOptionsOf({ phoneColumn, country, countryColumn, sheet, encoding }: Plan): FileOptions {
  return { phoneColumn, country, countryColumn, sheet, encoding };
}

export function requestOf(plan: Plan): CampaignRequest {
  const { tenant, from, name, sendAt, windowFrom, windowTo, timeZone } = plan;
  return {
    tenant,
    from,
    name,
    content: contentOf(plan),
    ...(sendAt && { sendAt: new Date(sendAt).toISOString() }),
    ...((windowFrom || windowTo) && { sendWindow: { from: windowFrom, to: windowTo, timeZone } }),
  };
}

function contentOf({ template, language, parameters, headerImage }: Plan): CampaignRequest['content'] {
  const header = headerImage ? [{ type: 'image', image: { link: headerImage.trim() } }] : [];
  const body = parameters.map(({ column, name }) => ({
    type: 'text',
    text: `{{${column}}}`,
    ...(name && { parameter_name: name.trim() }),
  }));
  const components = [
    { type: 'header', parameters: header },
    { type: 'body', parameters: body },
  ].filter((component) => component.parameters.length > 0);
  return {
    type: 'template',
    template: {
      name: template.trim(),
      language: { code: language.trim() },
      ...(components.length > 0 && { components }),
    },
  };
}
