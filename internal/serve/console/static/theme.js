// Light or dark: the system's choice, until the button makes another.

const KEY = 'allocledger.theme';

/** @param {HTMLElement} toggle */
export function startTheme(toggle) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const systems = () => (system.matches ? 'dark' : 'light');
  const other = () => ((localStorage.getItem(KEY) ?? systems()) === 'dark' ? 'light' : 'dark');
  const apply = () => {
    document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? systems();
    toggle.ariaLabel = toggle.title = `Switch to the ${other()} theme`;
  };
  toggle.addEventListener('click', () => {
    if (other() === systems()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, other());
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
