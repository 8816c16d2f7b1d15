// On a phone the sidebar covers the page, so close it once it has been used to go on.
const LEAVING = '[data-testid="stSidebarNavLink"], .st-key-sidebar_controls button';

export default function () {
  const close = (event) => {
    if (innerWidth < 768 && event.target.closest(LEAVING)) {
      document.querySelector('[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button')?.click();
    }
  };
  addEventListener("click", close);
  return () => removeEventListener("click", close);
}
