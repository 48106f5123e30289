import type { Scenario } from '../harness/scenario.js';
import { replies } from './replies.js';
import { throughput } from './throughput.js';

export const SCENARIOS: Record<string, Scenario> = { throughput, replies };
