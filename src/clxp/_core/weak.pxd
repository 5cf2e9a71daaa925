from cpython.weakref cimport PyWeakref_CheckRef, PyWeakref_NewRef

cdef extern from *:
    """
    static inline PyObject *clxp_referent(PyObject *reference) {
    #if PY_VERSION_HEX >= 0x030D0000
        PyObject *found;
        return PyWeakref_GetRef(reference, &found) > 0 ? found : Py_NewRef(Py_None);
    #else
        return Py_NewRef(PyWeakref_GET_OBJECT(reference));
    #endif
    }
    """
    object clxp_referent(object reference)


cdef inline object to(object target):
    return PyWeakref_NewRef(target, None)


cdef inline object referent(object reference):
    return clxp_referent(reference) if PyWeakref_CheckRef(reference) else reference()
