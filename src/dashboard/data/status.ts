import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Status } from '../../monitor/schemas/status.js';

export const StatusContext = createContext<Status | undefined>(undefined);

/** The latest status. No page is drawn before there is one. */
export const useStatus = (): Status => useContext(StatusContext) as Status;
