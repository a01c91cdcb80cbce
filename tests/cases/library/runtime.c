// Stands in for what type information needs of a C++ runtime, for targets that have none here.

#ifdef _WIN32
int type_info __asm__("??_7type_info@@6B@") = 1;
#else
int base_class __asm__("__ZTVN10__cxxabiv117__class_type_infoE") = 1;
int derived_class __asm__("__ZTVN10__cxxabiv120__si_class_type_infoE") = 1;
#endif
