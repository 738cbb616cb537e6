//===- Tables.cpp - The tables of the hardware ----------------------------===//

#include "Bindings.h"

#include "tilegemm/Hardware/Atom.h"
#include "tilegemm/Hardware/Devices.h"

#include <vector>

namespace tilegemm::python {

/// A list with a tuple of the strings that `spell` gives for each of `rows`.
template <typename Rows, typename Spell>
static PyObject *tabulate(const Rows &rows, Spell spell) {
  PyObject *list = PyList_New(std::ssize(rows));
  for (Py_ssize_t i = 0; list && i < std::ssize(rows); ++i) {
    if (PyObject *tuple = toTuple(spell(rows[i]), toPython))
      PyList_SetItem(list, i, tuple);
    else
      Py_CLEAR(list);
  }
  return list;
}

static std::vector<std::string> strings(const auto &...words) {
  return {std::string(words)...};
}

PyObject *archs(PyObject *, PyObject *) {
  return tabulate(allArchs(), [](const Arch &arch) {
    return strings(arch.name, arch.typicalDevice);
  });
}

PyObject *devices(PyObject *, PyObject *) {
  return tabulate(allDevices(), [](const DeviceModel &device) {
    return strings(device.name, device.arch().name);
  });
}

PyObject *elementTypes(PyObject *, PyObject *) {
  std::vector<ElementType> types(kElementTypeCount);
  for (int i = 0; i < kElementTypeCount; ++i)
    types[i] = static_cast<ElementType>(i);
  return tabulate(types, [](ElementType type) {
    return strings(nameOf(type), frameworkNameOf(type),
                   std::to_string(bitsOf(type)));
  });
}

PyObject *findType(PyObject *, PyObject *name) {
  Py_ssize_t size = 0;
  const char *text = PyUnicode_AsUTF8AndSize(name, &size);
  // A name that is not valid Unicode is just one more that is unknown.
  if (!text)
    PyErr_Clear();
  Result<ElementType> type =
      parseElementType(text ? std::string_view(text, size) : "");
  return toPython(type ? nameOf(*type) : "");
}

PyObject *atoms(PyObject *, PyObject *) {
  return tabulate(allAtoms(), [](const Atom &atom) {
    return strings(atom.oldestArch().name, atom.name(), nameOf(atom.a),
                   nameOf(atom.b), nameOf(atom.accumulator),
                   atom.scale ? nameOf(*atom.scale) : "");
  });
}

} // namespace tilegemm::python
