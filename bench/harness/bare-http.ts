import { once } from 'node:events';
import { type AddressInfo, connect, type Server, type Socket } from 'node:net';

// Just enough HTTP for bodies of a stated length. It leaves the cores to the program that is measured.

const HEAD_END = '\r\n\r\n';
const CONTENT_LENGTH = /\r\ncontent-length: *(\d+)/i;

/** Requests or responses, with one character for each byte. */
export function readMessages(socket: Socket, onMessage: (head: string, body: string) => void): void {
  let unread = '';
  // A process that is killed resets its connections.
  socket.setNoDelay().on('error', () => {});
  socket.on('data', (chunk) => {
    unread += chunk.toString('latin1');
    for (let headEnd = unread.indexOf(HEAD_END); headEnd >= 0; headEnd = unread.indexOf(HEAD_END)) {
      const [head, start] = [unread.slice(0, headEnd), headEnd + HEAD_END.length];
      const end = start + Number(CONTENT_LENGTH.exec(head)?.[1] ?? 0);
      if (unread.length < end) return;
      onMessage(head, unread.slice(start, end));
      unread = unread.slice(end);
    }
  });
}

export function response(status: string, body = '', headers = ''): string {
  return `HTTP/1.1 ${status}\r\n${headers}Connection: keep-alive\r\nContent-Length: ${body.length}${HEAD_END}${body}`;
}

/** Resolves with the host and the port. */
export async function listen(server: Server): Promise<string> {
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

interface Connection {
  socket: Socket;
  waiting?: { resolve(body: string): void; reject(error: Error): void };
}

/** Has a connection for each request under way. */
export class BareClient {
  readonly #url: URL;
  #idle: Connection[] = [];

  constructor(url: string) {
    this.#url = new URL(url);
  }

  /** Resolves with the body of a 2xx answer. */
  post(path: string, header: string, json: string): Promise<string> {
    const connection = this.#idle.pop() ?? this.#connect();
    const head = `POST ${path} HTTP/1.1\r\nhost: ${this.#url.host}\r\ncontent-type: application/json\r\n${header}`;
    connection.socket.write(`${head}\r\ncontent-length: ${Buffer.byteLength(json)}${HEAD_END}${json}`);
    return new Promise((resolve, reject) => {
      connection.waiting = { resolve, reject };
    });
  }

  #connect(): Connection {
    const connection: Connection = { socket: connect(Number(this.#url.port), this.#url.hostname) };
    readMessages(connection.socket, (head, body) => {
      this.#idle.push(connection);
      if (head.startsWith('HTTP/1.1 2')) connection.waiting?.resolve(body);
      else connection.waiting?.reject(new Error(`A POST was answered with ${head.slice(9, 12)}: ${body}`));
    });
    connection.socket.on('close', () => {
      this.#idle = this.#idle.filter((each) => each !== connection);
      connection.waiting?.reject(new Error('The connection closed before the answer.'));
    });
    return connection;
  }
}
