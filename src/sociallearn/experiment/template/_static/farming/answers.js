// Keeps a form's answers across a reload, and leaves checking them to the server, which speaks the
// session's language where the browser would speak its own.
{
  const form = document.getElementById("form");
  const key = `${document.currentScript.dataset.participant} ${location.pathname}`;
  const fields = [...form.elements].filter((field) => field.name && field.type !== "hidden");
  const property = (field) => (["radio", "checkbox"].includes(field.type) ? "checked" : "value");
  const kept = JSON.parse(sessionStorage.getItem(key));

  form.noValidate = true;
  if (kept) fields.forEach((field, index) => (field[property(field)] = kept[index]));
  form.addEventListener("input", () => {
    sessionStorage.setItem(key, JSON.stringify(fields.map((field) => field[property(field)])));
  });
}
