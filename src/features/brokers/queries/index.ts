import { room, take } from './intake.js';
import { listRejected, setAside } from './rejected.js';

export const brokerProcedures = { brokers: { room, take, setAside, listRejected } };
