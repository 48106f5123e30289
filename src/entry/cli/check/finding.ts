/** A `problem` stops or loses messages. A `warning` is worth a look. */
export interface Finding {
  level: 'ok' | 'warning' | 'problem';
  says: string;
  fix?: string;
}

export const ok = (says: string): Finding => ({ level: 'ok', says });
export const warning = (says: string, fix: string): Finding => ({ level: 'warning', says, fix });
export const problem = (says: string, fix: string): Finding => ({ level: 'problem', says, fix });
