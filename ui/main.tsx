import { createRoot } from 'react-dom/client';
import { App } from './app.tsx';
import './styles/base.css';
import './styles/parts.css';
import './styles/charts.css';
import './styles/run.css';
import './styles/trial.css';
import './styles/history.css';

// The HTML file shows its cards until this runs, and keeps them for print.
document.getElementById('card-style')?.setAttribute('media', 'print');
document.getElementById('app-style')?.setAttribute('media', 'screen');

const root = document.getElementById('app');
if (root) createRoot(root).render(<App />);
