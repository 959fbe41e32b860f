package mirror

// ServerID is the reverse of [Mirror.ID]. It returns zero for an entity that is the client's own.
func (m *Mirror) ServerID(e Entity) Entity {
	if there, known := m.partition.ToServer(e); known {
		return there
	}
	return 0
}
