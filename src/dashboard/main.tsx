import { render } from 'preact';
import { takeKeyFromAddress } from './data/key.js';
import { App } from './shell/app.js';

takeKeyFromAddress();
addEventListener('hashchange', takeKeyFromAddress);
render(<App />, document.getElementById('app') as HTMLElement);
