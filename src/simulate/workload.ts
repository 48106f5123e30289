import { Audit } from '../config/audit.js';
import { DEFAULTS } from '../config/defaults.js';
import { parsePortion } from '../config/entries.js';
import { laneOf } from '../config/lanes.js';
import { typed } from '../config/typed.js';
import { parseYaml } from '../config/yaml.js';
import { sum } from '../core/collections.js';
import { perLane } from '../core/words.js';
import { checker } from '../schema/checker.js';
import type { Setup, Work } from './run.js';
import { MAX_MESSAGES, WorkloadFile } from './schema.js';

const DEFAULT_LATENCY = '100ms';
const OFFSET = { least: '0ms', most: '7d' };
const SPAN = { most: '7d' };

const checkWorkload = checker(WorkloadFile, 'invalid_config');

/** Work that arrives `times` times, first at `atMs`. */
export interface Source {
  work: Work;
  atMs: number;
  everyMs: number;
  times: number;
}

export interface Workload {
  setup: Setup;
  sources: Source[];
}

/** Reads YAML or JSON. */
export function readWorkload(text: string, fileName: string): Workload {
  const file = checkWorkload(typed(parseYaml(text, fileName), WorkloadFile, '', (written) => written));
  return Audit.run((audit) => {
    checkReferences(file, audit);
    const sources = [...campaignsOf(file, audit), ...trafficOf(file, audit)];
    const messages = sum(sources, ({ work, times }) => work.count * times);
    if (messages === 0) audit.report('The workload', 'has no messages. Add campaigns or traffic.');
    if (messages > MAX_MESSAGES) audit.report('The workload', `has ${messages} messages. Keep to ${MAX_MESSAGES}.`);
    return { setup: setupOf(file, audit), sources };
  });
}

function checkReferences(file: WorkloadFile, audit: Audit): void {
  const tenants = new Map(Object.entries(file.tenants));
  const numbers = new Map(Object.entries(file.numbers));
  for (const list of ['campaigns', 'traffic'] as const) {
    file[list]?.forEach(({ tenant, from }, index) => {
      audit.reference(`${list}[${index}].tenant`, tenant, 'tenants', tenants);
      audit.reference(`${list}[${index}].from`, from, 'numbers', numbers);
    });
  }
}

function setupOf({ policy, slots, lanes, tenants, numbers }: WorkloadFile, audit: Audit): Setup {
  return {
    policy: policy ?? DEFAULTS.policy,
    slots: slots ?? DEFAULTS.slots,
    lanes: perLane((lane) => laneOf(lane, lanes?.[lane] ?? {}, audit)),
    tenants: Object.entries(tenants).map(([name, { weight = DEFAULTS.tenant.weight }]) => ({ name, weight })),
    numbers: Object.entries(numbers).map(([name, { rate, reserve, latency = DEFAULT_LATENCY }]) => ({
      name,
      rate: rate ?? DEFAULTS.number.rate,
      reserve: parsePortion(reserve ?? DEFAULTS.number.reserve),
      latencyMs: audit.durationMs(`numbers.${name}.latency`, latency, { least: '0ms', most: '1m' }),
    })),
  };
}

function campaignsOf({ campaigns = [] }: WorkloadFile, audit: Audit): Source[] {
  return campaigns.map(({ tenant, from, size, cost, at = '0s' }, index) => ({
    work: { tenant, number: from, lane: 'bulk', campaign: `${index}`, count: size, cost },
    atMs: audit.durationMs(`campaigns[${index}].at`, at, OFFSET),
    everyMs: 0,
    times: 1,
  }));
}

function trafficOf({ traffic = [] }: WorkloadFile, audit: Audit): Source[] {
  return traffic.map(({ tenant, from, lane, cost, burst = 1, at = '0s', every, for: lasts }, index) => {
    const everyMs = audit.durationMs(`traffic[${index}].every`, every, SPAN);
    return {
      work: { tenant, number: from, lane, count: burst, cost },
      atMs: audit.durationMs(`traffic[${index}].at`, at, OFFSET),
      everyMs,
      times: Math.ceil(audit.durationMs(`traffic[${index}].for`, lasts, SPAN) / everyMs),
    };
  });
}
