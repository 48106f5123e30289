import type { Dispatcher } from 'undici';

/** undici's cheapest call. Resolves with the body of a 2xx answer. */
export function dispatch(dispatcher: Dispatcher, request: Dispatcher.DispatchOptions): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let status = 0;
    dispatcher.dispatch(request, {
      onRequestStart() {},
      onResponseStart(_, code) {
        status = code;
      },
      onResponseData: (_, chunk) => void chunks.push(chunk),
      onResponseEnd() {
        const body = Buffer.concat(chunks).toString();
        if (status < 300) resolve(body);
        else reject(new Error(`${request.method} ${request.path} answered ${status}: ${body}`));
      },
      onResponseError: (_, error) => reject(error),
    });
  });
}
