import h5netcdf
import h5py
import numpy as np
import xarray as xr

from sociallearn.data.store import from_arrays, to_arrays
from sociallearn.results.store import read_group, write_group


def stored_and_read(choices, path):
    """As in fit.nc. On the way, xarray must find the same arrays in the file."""
    arrays = to_arrays(choices)
    with h5netcdf.File(path, "w") as file:
        write_group(file, arrays)
    theirs = xr.load_dataset(path, engine="h5netcdf")
    xr.testing.assert_identical(theirs, xr.Dataset(arrays))
    with h5py.File(path) as file:
        ours = read_group(file)
    assert all(np.dtype(each.dtype) == ours[name].dtype for name, each in theirs.items())
    return from_arrays(ours)
