import type { Outcome } from '../core/outcome.js';

/** A ticket's low bits name its cell, and the rest tell it from the cell's earlier users. */
const CELLS = 2 ** 15;
const GENERATIONS = 2 ** 15;

/**
 * Tells "never written" from "may have arrived", in memory that outlives a sender thread.
 * A cell holds its ticket until the request is written or withdrawn. Only one of the two can happen.
 */
export class Tickets {
  private readonly cells: Int32Array;
  private readonly free: number[] = [];
  private used = 0;
  private generation = 0;

  constructor(readonly memory = new SharedArrayBuffer(CELLS * Int32Array.BYTES_PER_ELEMENT)) {
    this.cells = new Int32Array(memory);
  }

  issue(): number {
    this.generation = (this.generation % (GENERATIONS - 1)) + 1;
    const ticket = this.generation * CELLS + (this.free.pop() ?? this.used++);
    Atomics.store(this.cells, ticket % CELLS, ticket);
    return ticket;
  }

  /** Called right before the first byte leaves. False if the request was withdrawn. */
  claimWrite(ticket: number): boolean {
    return Atomics.compareExchange(this.cells, ticket % CELLS, ticket, -ticket) === ticket;
  }

  /** True if the request was not written, and now never will be. */
  withdraw(ticket: number): boolean {
    return Atomics.compareExchange(this.cells, ticket % CELLS, ticket, 0) !== -ticket;
  }

  retire(ticket: number): void {
    this.free.push(ticket % CELLS);
  }
}

/** For a request that will get no answer. */
export function lostOutcome(tickets: Tickets, ticket: number, cause: string): Outcome {
  return { kind: tickets.withdraw(ticket) ? 'unsent' : 'unknown', error: { code: null, message: cause } };
}
