export interface Issue {
  path: string;
  message: string;
}

/** Every way in which fairlane says no, with the HTTP status that it has on the wire. */
const STATUS_OF_CODE = {
  invalid_request: 400,
  invalid_config: 400,
  invalid_file: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  idempotency_conflict: 409,
  too_large: 413,
  queue_full: 429,
  provider_error: 502,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof STATUS_OF_CODE;

/** An expected refusal. Its message names the cause and the fix, and is safe to show to the caller. */
export class FairlaneError extends Error {
  override readonly name = 'FairlaneError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly issues: Issue[] = [],
  ) {
    super(message);
  }

  get status(): number {
    return STATUS_OF_CODE[this.code];
  }

  /** Whether the same call may succeed later. */
  get retryable(): boolean {
    return this.code === 'queue_full' || this.code === 'unavailable';
  }

  /** The form that crosses HTTP and thread boundaries. */
  toJSON(): RefusalData {
    return { code: this.code, message: this.message, issues: this.issues };
  }

  static from({ code, message, issues }: RefusalData): FairlaneError {
    return new FairlaneError(code, message, issues);
  }
}

export interface RefusalData {
  code: ErrorCode;
  message: string;
  issues: Issue[];
}

/** An issue's message continues its path: `to` + `is too short…`. */
export function invalid(issues: Issue[], code: ErrorCode = 'invalid_request'): FairlaneError {
  const shown = issues.slice(0, 5).map(({ path, message }) => `${path} ${message}`.trim());
  if (issues.length > shown.length) shown.push(`(And ${issues.length - shown.length} more.)`);
  return new FairlaneError(code, shown.join(' '), issues.slice(0, 100));
}
