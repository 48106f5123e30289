import { writeFile } from 'node:fs/promises';
import { freshKey, LOCAL } from './defaults.js';
import { fileRefusal } from './files.js';
import { show } from './output/print.js';
import { type Line, styled } from './output/text.js';

interface InitOptions {
  config: string;
  mock?: boolean;
  json?: boolean;
}

type Step = [what: string, ...commands: string[]];

const fromEnvironment = (name: string): string => `\${${name}}`;

const META = {
  appSecret: fromEnvironment('WHATSAPP_APP_SECRET'),
  token: fromEnvironment('WHATSAPP_TOKEN'),
  baseUrl: '# baseUrl: https://graph.facebook.com/v25.0',
  phoneNumberId: fromEnvironment('WHATSAPP_PHONE_NUMBER_ID'),
};

const MOCK: typeof META = {
  appSecret: LOCAL.mockAppSecret,
  token: 'mock-token',
  baseUrl: `baseUrl: http://127.0.0.1:${LOCAL.mockPort}/v25.0`,
  phoneNumberId: '"200000000000001"',
};

export async function init(options: InitOptions): Promise<void> {
  const { config: file, mock } = options;
  const key = freshKey();
  await writeFile(file, configText(mock ? MOCK : META, key), { flag: 'wx', mode: 0o600 }).catch((error) => {
    throw fileRefusal(file, error);
  });
  show(options, { file, tenant: 'acme', number: 'shop', key }, () => [
    `Wrote ${file} with fresh keys. Only you can read it; keep it out of version control.`,
    ...nextSteps(options, key).flatMap(([what, ...commands], index): Line[] => [
      '',
      `${index + 1}. ${what}`,
      ...commands.map((command) => styled('cyan', `   ${command}`)),
    ]),
  ]);
}

function nextSteps({ config: file, mock }: InitOptions, key: string): Step[] {
  const config = file === 'fairlane.yaml' ? '' : ` --config '${file.replaceAll("'", "'\\''")}'`;
  const webhookPath = '/webhooks/main';
  const serve: Step = ['Start the daemon:', `fairlane serve${config}`];
  const send: Step = [
    'Send, from another terminal:',
    `export FAIRLANE_KEY=${key}`,
    `fairlane send --from shop --to ${mock ? '+447700900123' : 'YOUR_PHONE'} --template hello_world --language en_US --wait`,
  ];
  if (mock) {
    return [
      ['Start the mock provider:', `fairlane mock --webhook-url http://${LOCAL.listen}${webhookPath} &`],
      serve,
      send,
    ];
  }
  return [
    [
      'Give it what Meta’s app dashboard shows, and try that (with no account yet, use `fairlane init --mock`):',
      'export WHATSAPP_TOKEN=… WHATSAPP_APP_SECRET=… WHATSAPP_PHONE_NUMBER_ID=…',
      `fairlane check${config}`,
    ],
    serve,
    [`Set the app’s webhook URL to https://YOUR_HOST${webhookPath}, with the file’s verifyToken.`],
    send,
  ];
}

function configText(provider: typeof META, key: string): string {
  return `# fairlane's configuration. docs/reference/configuration.md lists every key; SIGHUP reloads this file.
listen: ${LOCAL.listen}
# An SQLite file, or a postgres:// URL for several machines.
store: ./fairlane.db
# Sees and does everything, and signs in to the dashboard.
adminKey: ${freshKey()}
# Encrypts the tokens that are added through the API.
secretsKey: ${freshKey()}

# Meta apps. This one's webhooks come to /webhooks/main.
apps:
  main:
    appSecret: ${provider.appSecret}
    verifyToken: ${freshKey()}

# One Meta business portfolio each.
accounts:
  main:
    token: ${provider.token}
    ${provider.baseUrl}

# Sending numbers. A message names one in \`from\`. Their rates, limits and templates are read from Meta.
numbers:
  shop:
    account: main
    phoneNumberId: ${provider.phoneNumberId}
    tenants: [acme]

# The businesses that send. A tenant's key sees only what is that tenant's.
tenants:
  acme:
    key: ${key}
`;
}
