import { Chance } from './chance.js';
import type { Refusal } from './errors.js';
import type { LedgerEntry } from './ledger.js';
import type { MockOptions } from './options.js';

/** How one send departs from the ordinary. The fields combine. */
export interface Script extends Omit<Refusal, 'code'> {
  /** Refuse with this code. */
  error?: number;
  /** Accept, then report `failed` with this code. */
  failLater?: number;
  /** Accept, then destroy the socket in place of the reply. */
  cut?: boolean;
  /** Neither accept nor answer. */
  hang?: boolean;
  /** Answer as a broken proxy does, without accepting. */
  html502?: boolean;
  /** Added to the latency. */
  delayMs?: number;
  /** Post no statuses. */
  silent?: boolean;
  messageStatus?: string;
}

export type Action = Script | 'cut' | 'hang' | 'html502';
export type Interceptor = (request: LedgerEntry) => Action | undefined;

const ORDINARY: Script = {};

/** Picks each send's script: the interceptor's if it gives one, else a seeded draw. */
export class Faults {
  interceptor: Interceptor | undefined;
  #chance = new Chance();
  #odds: [probability: number, script: Script][] = [];

  configure({ seed, faults = {} }: MockOptions): void {
    const byCode = (field: 'error' | 'failLater', chances: Record<number, number> = {}): [number, Script][] =>
      Object.entries(chances).map(([code, probability]) => [probability, { [field]: Number(code) }]);
    this.#chance = new Chance(seed);
    this.#odds = [
      ...byCode('error', faults.errors),
      ...byCode('failLater', faults.failLater),
      ...(['cut', 'hang', 'html502'] as const).map((name): [number, Script] => [faults[name] ?? 0, { [name]: true }]),
    ].filter(([probability]) => probability > 0);
  }

  scriptFor(entry: LedgerEntry): Script {
    const action = this.interceptor?.(entry) ?? this.#draw();
    return typeof action === 'string' ? { [action]: true } : action;
  }

  #draw(): Script {
    let roll = this.#chance.next();
    for (const [probability, script] of this.#odds) {
      roll -= probability;
      if (roll < 0) return script;
    }
    return ORDINARY;
  }
}
