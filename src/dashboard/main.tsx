import { render } from 'preact';
import { checkAddress } from './data/session.js';
import { App } from './shell/app.js';

checkAddress();
addEventListener('hashchange', checkAddress);
render(<App />, document.getElementById('app') as HTMLElement);
