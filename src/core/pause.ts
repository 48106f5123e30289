import { groupBy } from './collections.js';
import type { Lane } from './words.js';

/** A stop that a person asked for. It keeps the messages. A field that is null matches everything. */
export interface Pause {
  id: string;
  tenant: string | null;
  number: string | null;
  lane: Lane | null;
  note: string | null;
  by: 'admin' | 'tenant';
  sinceMs: number;
}

export interface PauseTarget {
  tenant: string;
  number: string;
  lane: Lane;
}

/** Pauses by the tenant that they name, so that one tenant's pauses cost the others nothing. */
export class PauseSet {
  private readonly byTenant: Map<string | null, Pause[]>;

  constructor(readonly all: readonly Pause[]) {
    this.byTenant = groupBy(all, ({ tenant }) => tenant);
  }

  covers({ tenant, number, lane }: PauseTarget): boolean {
    if (this.all.length === 0) return false;
    const matches = (pause: Pause): boolean => (pause.number ?? number) === number && (pause.lane ?? lane) === lane;
    return !!(this.byTenant.get(null)?.some(matches) || this.byTenant.get(tenant)?.some(matches));
  }
}

/** Such as "the bulk messages of tenant acme on number shop". */
export function describePause({ tenant, number, lane }: Pick<Pause, 'tenant' | 'number' | 'lane'>): string {
  const messages = lane ? `the ${lane} messages` : 'all messages';
  return `${messages}${tenant ? ` of tenant ${tenant}` : ''}${number ? ` on number ${number}` : ''}`;
}
