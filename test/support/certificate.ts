import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout - ' +
  '-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1';

/** For 127.0.0.1. The one file holds both the key and the certificate. */
export function selfSigned(folder) {
  const pem = execFileSync('openssl', SELF_SIGNED.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const file = join(folder, 'self-signed.pem');
  writeFileSync(file, pem);
  return { file, tls: { key: pem, cert: pem } };
}
