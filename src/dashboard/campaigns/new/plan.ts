import type { Audience } from '../../../core/campaign-audience.js';
import type { CampaignView } from '../../../features/campaigns/schemas.js';
import { asObject } from '../../../schema/json.js';
import { randomId } from '../../data/session.js';
import { type Values, valuesIn } from './parameters.js';

/** As the API's query names them. An empty one is left to its default. */
type FileOptions = Record<'phoneColumn' | 'country' | 'countryColumn' | 'sheet' | 'encoding', string>;

/** The form, as typed. */
export interface Plan extends FileOptions {
  /** Of the draft, once there is one. */
  id?: string;
  /** Makes the same draft however often it is asked for. */
  key: string;
  tenant: string;
  from: string;
  name: string;
  /** Of the file that the server holds. */
  fileName: string;
  /** In place of a file. */
  followUp?: { source: string; who: Audience };
  keep: string[];
  template: string;
  language: string;
  /** The template's body and the format of its header, for when the provider does not list it. */
  wording: string;
  header: string;
  values: Values;
  defaults: Record<string, string>;
  /** What the last reading of the file assumed. */
  notes: string[];
}

export interface Editor {
  plan: Plan;
  change(fields: Partial<Plan>): void;
  /** Makes the draft if there is none yet. */
  draftId(): Promise<string>;
}

export function blankPlan(from: string, tenant: string): Plan {
  return {
    ...{ key: randomId(), tenant, from, name: '', fileName: '', keep: [], notes: [] },
    ...{ phoneColumn: '', country: '', countryColumn: '', sheet: '', encoding: '' },
    ...{ template: '', language: '', wording: '', header: '', values: {}, defaults: {} },
  };
}

/** With the campaign's name and message. */
export function planLike({ from, tenant, name, content, defaults, columns }: CampaignView): Plan {
  const template = asObject(asObject(content).template);
  return {
    ...blankPlan(from, tenant),
    name,
    defaults,
    keep: columns,
    template: String(template.name ?? ''),
    language: String(asObject(template.language).code ?? ''),
    values: valuesIn(template.components),
  };
}

// A plan is kept in the tab, so that it outlives a reload. `slot` is its draft's id, or what stands in until it has one.

const itemOf = (slot: string): string => `fairlane.plan.${slot}`;

export const storedPlan = (slot: string): Plan | null => JSON.parse(sessionStorage.getItem(itemOf(slot)) ?? 'null');
export const storePlan = (slot: string, plan: Plan): void => sessionStorage.setItem(itemOf(slot), JSON.stringify(plan));
export const forgetPlan = (slot: string): void => sessionStorage.removeItem(itemOf(slot));
