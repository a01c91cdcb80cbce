struct Shape {
  virtual int corners() const { return 0; }
};

Shape *find_shape(int corners);

// Both files that use it define it, in comdats. The constructors' is named after no symbol.
template <typename T> struct Tally {
  Tally() {
    static T made;
    number = ++made;
  }
  T number;
};
template struct Tally<int>;
