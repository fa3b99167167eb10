import nbformat
from nbclient import NotebookClient

CELLS = [
    "import sociallearn as sl; model = sl.EWA(); model",
    "fit = model.fit(sl.read(sl.simulate('farming', seed=1)), draws=40, chains=2); fit",
    "fit.plot()",
]


def test_models_fits_figures_and_progress_show_in_a_notebook():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    client, shown = NotebookClient(notebook, timeout=300), []
    process = client.process_message
    client.process_message = lambda message, *rest: (
        shown.append(str(message["content"])) or process(message, *rest)
    )
    client.execute()
    model, fit, figure = (cell.outputs[-1].data for cell in notebook.cells)
    assert "logit(social_weight) ~" in model["text/plain"]
    assert "<table" in fit["text/html"] and "image/png" in figure
    assert any("<progress" in each for each in shown)
