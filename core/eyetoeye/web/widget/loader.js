// Streamlit may run this again at any time. The widget is a real module, so its state outlives that.
export default function ({ data, parentElement }) {
  const mounted = import(`${location.origin}${data.base}/widget/main.js`).then(
    ({ mount }) => mount(data, parentElement),
    () => {
      const notice = document.createElement("p");
      notice.textContent = "This page could not be loaded. Please reload it.";
      parentElement.append(notice);
      return () => notice.remove();
    },
  );
  return () => mounted.then((unmount) => unmount());
}
