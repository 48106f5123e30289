import Bottleneck from 'bottleneck';
import { GRANT_MS } from '../core/scheduler/tokens.js';

interface Limiter {
  bottleneck: Bottleneck;
  /** What the system's clock read, less the monotonic one, when it was made. */
  skewMs: number;
  asking: Promise<void> | undefined;
}

const skewMs = (): number => Date.now() - performance.now();

/**
 * One Bottleneck for each number, made on first use, and the only source of its tokens.
 * It grants a quarter second of them at a time: scheduling each message would top out near 400 a second.
 */
export class Limiters {
  private readonly limiters = new Map<string, Limiter>();

  constructor(private readonly grant: (number: string) => void) {}

  ask(number: string): void {
    let limiter = this.limiters.get(number);
    if (limiter?.asking) return;
    // Bottleneck reads the system's clock, and would wait out however far that was set back.
    if (!limiter || Math.abs(limiter.skewMs - skewMs()) > GRANT_MS) {
      limiter = { bottleneck: new Bottleneck({ minTime: GRANT_MS }), skewMs: skewMs(), asking: undefined };
      this.limiters.set(number, limiter);
    }
    const asked = limiter;
    asked.asking = asked.bottleneck.schedule(async () => {
      asked.asking = undefined;
      this.grant(number);
    });
  }

  /** Waits out the grants that were asked for, since Bottleneck's timers cannot all be cancelled. */
  async stop(): Promise<void> {
    await Promise.all([...this.limiters.values()].map(({ asking }) => asking));
  }
}
